// Drives the packed extension as a user would.
import "./basics";
import "./checkout";
import "./compare";
import "./driver";
import "./faults";
import "./figures";
import "./logs";
import "./pressure";
import "./real";
import "./views";
