export const PROTOCOL_VERSION = 1;

/** The most that one frame may hold. */
export const MAX_FRAME_BYTES = 4 * 2 ** 20;
/** A larger message travels in fragments of this size, between which a control frame can pass. */
export const FRAGMENT_BYTES = 2 ** 20;
/** The most that a message may hold once its fragments are joined. */
export const MAX_MESSAGE_BYTES = 256 * 2 ** 20;
/** How deep a value may nest. */
export const MAX_VALUE_DEPTH = 200;
/** Output that the engine may send before the front-end gives any credit. */
export const OUTPUT_WINDOW_BYTES = 2 ** 20;
