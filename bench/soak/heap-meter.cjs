// Loaded into an engine ahead of its program. On SIGUSR2 it collects garbage, and writes what is left to the file
// that the process has as its title.

const { renameSync, writeFileSync } = require('node:fs');

const file = process.title;

process.on('SIGUSR2', async () => {
  // The memory of dead buffers is freed in the background, between collections.
  for (let round = 0; round < 3; round++) await new Promise((done) => setTimeout(done, 5, globalThis.gc()));
  const { heapUsed, external, rss } = process.memoryUsage();
  writeFileSync(`${file}.part`, JSON.stringify({ live: heapUsed + external, resident: rss }));
  renameSync(`${file}.part`, file);
});
