// A client shows results to a person, so they hold nothing that a terminal would obey.

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const SEQUENCE = /\x1b(?:\[[0-?]{0,100}[ -/]{0,4}[@-~]|\(B|[=>78]|\]8;[^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))/g;
const LONE_RETURN = /\r(?!\n)/g;
const CONTROL = /[^\P{Cc}\t\r\n]/gu;

/** Colour, cursor movement and links go. A line that is redrawn takes a new line. Other controls are pictured. */
export function plainText(text: string): string {
  return text.replace(SEQUENCE, '').replace(LONE_RETURN, '\n').replace(CONTROL, pictureOf).toWellFormed();
}

/** One character for one, so that text within a cap stays within it. */
function pictureOf(control: string): string {
  const code = control.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\uFFFD';
}
