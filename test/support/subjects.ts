// Our own engine, as the protocol suite meets it on each transport.

import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { loadTransport } from '../../src/transports.ts';

const RAL = new URL('../../dist/ral.cjs', import.meta.url);

function openBytes() {
  const stdio = ['ignore', 'ignore', 'inherit', 'pipe'];
  return spawn(process.execPath, [fileURLToPath(RAL), '--engine'], { stdio, detached: true }).stdio[3];
}

export async function subjectOn(name) {
  return {
    transport: await loadTransport(name),
    openBytes: name === 'child' ? openBytes : undefined,
    takesDescriptors: true,
    sameMachine: true,
  };
}
