// This file and the bundles are both one directory below the package's root, so one path serves for each.

import { fileURLToPath } from 'node:url';

export const shippedPluginDirectory = () => fileURLToPath(new URL('../plugins', import.meta.url));
