// Retakes the manual's pictures in media/screenshots, from the installed package and a scripted model.
// With "states", saves every state of the chat in each theme to test-results/states instead.
import { run } from './lib/programs.mjs';

const [tour = 'readme', ...flags] = process.argv.slice(2);
const config = 'test/screenshots/vitest.config.mjs';
run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--config', config, `${tour}.tour`, ...flags]);
