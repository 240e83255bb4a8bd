import { afterAll, test } from 'vitest';
import { sampleProject } from '../../scripts/demo/sample';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { bash, call, say, startModel, together } from '../support/scripted-model';

const model = await startModel([
  {
    ...together(
      call('grep', { pattern: 'total' }),
      call('read', { filePath: 'cart.js' }),
      call('read', { filePath: 'cart.test.js' }),
    ),
    text: "I'll find the code under test.",
  },
  call(
    'edit',
    { filePath: 'cart.js', oldString: 'item.price;', newString: 'item.price * item.quantity;' },
    { text: '`total` adds up the prices but ignores how many of each there are.' },
  ),
  bash('npm test'),
  say('Both tests pass now. The sum in `cart.js:5` multiplies each price by its quantity.'),
]);
afterAll(model.close);
const { scripted } = model.config().provider;
const window = await openWindow({
  files: sampleProject,
  // The picker shows the model's name, which says what it is.
  config: {
    model: 'demo/scripted-model',
    provider: { demo: { ...scripted, models: { 'scripted-model': scripted.models.main } } },
  },
  settings: { 'editor.minimap.enabled': false },
});
const chat = chatOf(window);

async function shoot(name: string): Promise<void> {
  await window.page.mouse.move(900, 600, { steps: 5 });
  await window.page.locator('.monaco-hover:visible').waitFor({ state: 'detached' });
  await window.page.screenshot({ path: `media/screenshots/${name}.png`, animations: 'disabled' });
}

test("the README's pictures", async () => {
  await window.page.setViewportSize({ width: 1280, height: 880 });
  await window.openFile('cart.js');
  await window.command('Reins: Open Chat');
  await chat.setWidth(480);
  await chat.send('the tests fail, fix them');
  await chat.button('Allow once').click();
  await chat.approval.getByText('Run this command?').waitFor();
  await shoot('approval');
  await chat.button('Allow once').click();
  await chat.answered('Both tests pass');
  await window.setTheme('light');
  await window.chat.locator('body.vscode-light').waitFor();
  await window.page.locator('.codelens-decoration').first().waitFor();
  await shoot('changes');
});
