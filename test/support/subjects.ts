// Our own engine, as the protocol suite meets it on each transport.

import { spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { createSocketPair } from '../../src/os/sockets.ts';
import { commandTransport } from '../../src/protocol/transports/command.ts';
import { loadTransport } from '../../src/transports.ts';

const RAL = new URL('../../dist/ral.cjs', import.meta.url);
export const BRIDGE = [process.execPath, fileURLToPath(RAL), 'bridge'];

function openBytes() {
  const stdio = ['ignore', 'ignore', 'inherit', 'pipe'];
  return spawn(process.execPath, [fileURLToPath(RAL), '--engine'], { stdio, detached: true }).stdio[3];
}

function openBridgeBytes() {
  const [ours, theirs] = createSocketPair();
  spawn(BRIDGE[0], BRIDGE.slice(1), { stdio: [theirs, theirs, 'inherit'], detached: true });
  closeSync(theirs);
  return new Socket({ fd: ours, readable: true, writable: true });
}

/** The bridge as any front-end meets it. `command` leads to one, on this machine. */
export function bridgeSubject(command = BRIDGE) {
  return {
    transport: commandTransport(command),
    openBytes: command === BRIDGE ? openBridgeBytes : undefined,
    takesDescriptors: false,
    sameMachine: true,
  };
}

export async function subjectOn(name) {
  return {
    transport: await loadTransport(name),
    openBytes: name === 'child' ? openBytes : undefined,
    takesDescriptors: true,
    sameMachine: true,
  };
}
