// Usage: node FILE ACTION NUMBER. Does the action in the current folder, and is killed at its NUMBERth change of a file.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { openJournal } from '../../../src/node/undo/track/journal';
import { openWorkspace } from '../../../src/node/workspace';
import { act } from './actions';

const [action, number] = process.argv.slice(2);
const CHANGING = 'writeFile appendFile write ftruncate rename rm rmdir unlink mkdir chmod symlink'.split(' ');
let [calls, depth] = [0, 0];

for (const name of CHANGING.map((each) => `${each}Sync`)) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (depth === 0 && ++calls === Number(number)) {
      depth++;
      // A kill can land in the middle of a write.
      if (name === 'writeSync' && typeof args[3] === 'number') real(args[0], args[1], args[2], args[3] >> 1, args[4]);
      if (name.endsWith('FileSync')) real(args[0], args[1].slice(0, args[1].length >> 1), args[2]);
      process.kill(process.pid, 'SIGKILL');
    }
    depth++;
    try {
      return real(...args);
    } finally {
      depth--;
    }
  };
}
syncBuiltinESMExports();

const workspace = openWorkspace(process.cwd(), process.env);
void act(action, workspace, openJournal({ workspace, sessionId: 'one' }));
