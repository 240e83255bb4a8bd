import { afterAll } from 'vitest';
import { removeScratches } from './scratch';

// Files that share a worker load a helper once, so only a set-up file can give each of them a hook.
afterAll(removeScratches);
