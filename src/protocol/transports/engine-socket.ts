/** The descriptor on which a process in engine mode finds its connection. */
export const ENGINE_SOCKET = 3;
