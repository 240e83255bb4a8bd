#!/usr/bin/env node
// Becomes dist/cli.js. It must load on any Node, so that an old one gets a message instead of a syntax error.

function runWithNewerNode() {
  const ownNode = require('node:path').join(__dirname, '..', '.tools', 'bin', 'node');
  if (!require('node:fs').existsSync(ownNode) || ownNode === process.execPath) {
    console.error(
      `Reins needs Node.js 22 or later, and this is ${process.version}. Install a newer Node.js and run it again.`,
    );
    process.exit(2);
  }
  const child = require('node:child_process').spawn(ownNode, process.argv.slice(1), { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => process.exit(code ?? 128 + require('node:os').constants.signals[signal]));
}

if (Number.parseInt(process.versions.node, 10) < 22) {
  runWithNewerNode();
} else {
  require('node:module').enableCompileCache?.();
  require('./cli/main.cjs');
}
