// The order of text: by code point, which JavaScript's own comparison is not.

const HIGH_UNIT = /[\ud800-\uffff]/;

/** Whether JavaScript's much quicker `<` is right about this text, whatever it is compared with. */
export function ordersNatively(text: string): boolean {
  return !HIGH_UNIT.test(text);
}

export function compareText(a: string, b: string): number {
  if (ordersNatively(a)) return a < b ? -1 : a === b ? 0 : 1;
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const x = a.charCodeAt(i);
    const y = b.charCodeAt(i);
    if (x !== y) return orderOfUnit(x) - orderOfUnit(y);
  }
  return a.length - b.length;
}

/** Surrogates stand for code points above every other unit. */
export function orderOfUnit(unit: number): number {
  return unit < 0xd800 ? unit : unit < 0xe000 ? unit + 0x2000 : unit - 0x800;
}
