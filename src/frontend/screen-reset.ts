/**
 * Undoes what a full-screen program leaves: the alternate screen (entered first, so that leaving it cannot move the
 * cursor of the ordinary one), a scrolling region, attributes, a hidden cursor, and the keypad, mouse, focus and paste modes.
 */
export const RESET_SCREEN =
  '\x1b[?1049h\x1b[r\x1b[?1049l\x1b[m\x1b[?25h\x1b[?7h\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[>4m';
