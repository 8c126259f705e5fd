// Drives the packed extension as a user would.
import "./basics";
import "./logs";
import "./views";
