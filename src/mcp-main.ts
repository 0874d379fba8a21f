// The MCP role. It is bundled apart, so that no other role pays for the protocol's library.

import { runMcp } from './frontend/mcp/mcp.ts';
import { openSession } from './index.ts';

export const main = (args: readonly string[]): Promise<number> => runMcp(args, openSession);
