/** A small project with one bug and a test that shows it. */
export const sampleProject = {
  'README.md': `# Reins demo

The model in this window is **scripted**: it needs no key, and does the same whatever you type.
Everything else is real: the search, the approvals, the edit, the test run and undo.

Open the chat (F1, "Reins: Open Chat") and send: the tests fail, fix them
`,
  'package.json': { name: 'cart', private: true, type: 'module', scripts: { test: 'node --test' } },
  'cart.js': `/** What the items cost in cents, after a discount in percent. */
export function total(items, discount = 0) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return Math.round(sum * (1 - discount / 100));
}
`,
  'cart.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from './cart.js';

test('counts every piece', () => {
  assert.equal(total([{ price: 250, quantity: 4 }]), 1000);
});

test('takes off the discount', () => {
  assert.equal(total([{ price: 1000, quantity: 1 }], 15), 850);
});
`,
};
