// The job-control tests, with the engine on the PTY of a bridge.

import { LOCAL_BRIDGE } from './support/sessions.ts';
import { reachEnginesVia } from './support/shell.ts';

reachEnginesVia(LOCAL_BRIDGE);
await import('./shell-jobs.test.ts');
