// Drives the packed extension as a user would.
import "./basics";
import "./checkout";
import "./driver";
import "./faults";
import "./figures";
import "./logs";
import "./real";
import "./views";
