// Drives the packed extension as a user would.
import "./basics";
import "./faults";
import "./logs";
import "./views";
