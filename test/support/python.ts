// The Python that the system's msgpack package is installed for, able to import examples/client.py.

import { ROOT } from './sessions.ts';

export const PYTHON = '/usr/bin/python3';
export const PYTHON_ENV = { ...process.env, PYTHONPATH: `${ROOT}examples`, PYTHONDONTWRITEBYTECODE: '1' };
