// Looking for plain text. V8 stops at every occurrence of its first character, which is often a space, so most
// texts are ruled out sooner by the character that is least likely to be there.

/** Commonest first, in prose, code and logs. */
const COMMON = ' etaoinsr0l1hd2cu.m-pf/g3:5w4y,b6789_v"k=TESAICx';

export class Literal {
  private readonly rarest: string;

  constructor(readonly text: string) {
    const rarity = (unit: string) => COMMON.indexOf(unit) >>> 0;
    this.rarest = text.split('').reduce((best, unit) => (rarity(unit) > rarity(best) ? unit : best));
  }

  isIn(haystack: string): boolean {
    return haystack.includes(this.rarest) && haystack.includes(this.text);
  }
}
