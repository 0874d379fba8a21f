// Programs that several checks run. Each writes a line once it is under way.

export const SPIN = 'echo spinning; let spin = { spin }; spin';

/** Its line is its process id. */
export const SLEEP = "sh -c 'echo $$; exec sleep 300'";

/** The same, and only SIGKILL ends it. */
export const STUBBORN = `sh -c 'trap "" INT TERM HUP; echo $$; exec sleep 300'`;
