// What every front-end makes of repeated interrupts, and a bridge too when it hears the keys in a front-end's place.

/** The first starts the cleanup. This many give up on it. */
export const INTERRUPTS_TO_ABORT = 3;
