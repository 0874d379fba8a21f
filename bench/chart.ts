// The numbered rows as one SVG: ral against each row's first peer, on a scale where equal factors are equal lengths.

import type { Result } from './measure.ts';
import { figure } from './table.ts';

const WIDTH = 1040;
const LINE = 22;
const TOP = 44;
const LABEL_END = 630;
const LEVEL = 830;
const PIXELS_PER_DOUBLING = 46;
const FACTORS = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8];

const across = (factor: number) => Math.round(LEVEL + Math.log2(factor) * PIXELS_PER_DOUBLING);

function text(x: number, y: number, anchor: 'start' | 'middle' | 'end', words: string): string {
  const escaped = words.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${escaped}</text>`;
}

export function chart(results: readonly Result[]): string {
  const bars = results.flatMap((result) => {
    const { id, work, ours, peers } = result;
    const [peer] = peers;
    if (!/^\d/.test(id) || ours === undefined || peer?.median === undefined) return [];
    return [
      { label: `${work}, against ${peer.name}`, factor: peer.median / ours, ours: figure(ours, result) },
    ];
  });
  const height = TOP + bars.length * LINE + 10;
  const grid = FACTORS.flatMap((factor) => [
    `<path d="M${across(factor)} ${TOP - 4}V${height - 8}" stroke="${factor === 1 ? '#57606a' : '#d8dee4'}"/>`,
    text(across(factor), TOP - 10, 'middle', `${Math.max(factor, 1 / factor)}×`),
  ]);
  const rows = bars.flatMap(({ label, factor, ours }, index) => {
    const y = TOP + index * LINE;
    const end = across(factor);
    const fill = factor < 1 ? '#bf8700' : '#0969da';
    return [
      text(LABEL_END, y + 13, 'end', label),
      `<path d="M${LEVEL} ${y + 9}H${end}" stroke="${fill}" stroke-width="14"/>`,
      text(Math.max(end, LEVEL) + 6, y + 13, 'start', ours),
    ];
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>ral against its peers</title>
<rect width="${WIDTH}" height="${height}" fill="#fff"/>
${[text(LEVEL - 8, 16, 'end', '← the peer is ahead'), text(LEVEL + 8, 16, 'start', 'ral is ahead →'), ...grid, ...rows].join('\n')}
</svg>
`;
}
