// How the program reaches its engines: directly, or through a bridge, with a fresh link for each.

import type { NamedSession } from '../protocol/bridge-frames.ts';
import type { Transport } from '../protocol/connection.ts';
import type { ProgramLink, ProgramLinkOptions } from './remote/program-link.ts';

export type OpenLink = (options: ProgramLinkOptions, onNamed: (session: NamedSession) => void) => ProgramLink;

export type Route = { readonly transport: Transport } | { readonly openLink: OpenLink };
