// Drives the packed extension as a user would.
import "./basics";
import "./driver";
import "./faults";
import "./logs";
import "./views";
