// The licences of the packages whose code the bundles hold.

import { readdirSync, readFileSync } from 'node:fs';
import type { BuildResult } from 'esbuild';

const PACKAGE_DIRECTORY = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

export function bundledLicences(results: readonly BuildResult[]): string {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
  const directories = new Set(inputs.flatMap((path) => PACKAGE_DIRECTORY.exec(path)?.[0] ?? []));
  return [...directories].sort().map(notice).join('\n');
}

function notice(directory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'));
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => readFileSync(`${directory}/${file}`, 'utf8'));
  return [`==== ${name} ${version} (${license})\n`, ...texts].join('\n');
}
