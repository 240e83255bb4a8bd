import { afterAll, test } from 'vitest';
import { sampleProject } from '../../scripts/demo/sample';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';
import { writeTree } from '../support/scratch';
import { bash, call, say, startModel, together } from '../support/scripted-model';

const model = await startModel();
afterAll(model.close);
const window = await openWindow({
  stock: true,
  files: sampleProject,
  settings: {
    'editor.minimap.enabled': false,
    'editor.scrollBeyondLastLine': false,
    'breadcrumbs.enabled': false,
  },
});
const { page } = window;
const chat = chatOf(window);

function configure(more: object): void {
  const { scripted } = model.config().provider;
  // The picker shows the model's name, which says what it is.
  const provider = { demo: { ...scripted, models: { 'scripted-model': scripted.models.main } } };
  writeTree(window.home, { '.config/reins/reins.json': { model: 'demo/scripted-model', provider, ...more } });
}

/** Saves one part of the window, or else all but the title bar, which is the browser edition's own. */
async function shoot(name: string, part?: string, height = 2000): Promise<void> {
  await page.mouse.move(20, 450, { steps: 5 });
  await page.locator('.monaco-hover:visible').waitFor({ state: 'detached' });
  const box = await page.locator(part ?? '.part.sidebar').boundingBox();
  if (!box) throw new Error(`Nothing to show in ${name}.`);
  const clip = part
    ? { ...box, width: box.width - 2, height: Math.min(box.height, height) }
    : { x: 0, y: box.y, width: 2000, height };
  await page.screenshot({ path: `media/screenshots/${name}.png`, animations: 'disabled', clip });
}

test('the ways to a model', async () => {
  await page.setViewportSize({ width: 1220, height: 630 });
  await window.openFile('cart.js');
  await window.command('Reins: Open Chat');
  await chat.setWidth(500);
  await chat.button(/API key/).waitFor();
  await shoot('welcome', '.part.sidebar');
});

test('a first task', async () => {
  configure({});
  model.script(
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
  );
  await page.setViewportSize({ width: 1220, height: 860 });
  // The user's config file is not watched, but a change of editor has it read again.
  await window.openFile('package.json');
  await page.locator('.tab.active').click({ button: 'middle' });
  await window.chat.getByText('scripted-model').first().waitFor();
  await chat.send('the tests fail, fix them');
  await chat.button('Allow once').click();
  await chat.approval.getByText('Run this command?').waitFor();
  await shoot('approval', '.part.sidebar');
  await chat.button('Allow once').click();
  await chat.answered('Both tests pass');
  await page.locator('.codelens-decoration').first().waitFor();
  await shoot('changes', '.part.editor', 230);
  await window.command('Reins: Keep All Changes');
});

test("a rule, a check and a command's change", async () => {
  configure({ checks: { test: 'npm test' }, permission: { bash: { 'sed *': 'allow', 'git push *': 'deny' } } });
  model.script(
    bash("sed -i '2a\\  discount = Math.min(discount, 1);' cart.js"),
    say('Done. All tests pass.'),
    { ...bash("sed -i 's/discount, 1)/discount, 100)/' cart.js"), text: 'They do not: the discount is in percent.' },
    bash('env git -C . push'),
    say('The discount now stops at 100%. Your rules leave the push to you.'),
  );
  await page.setViewportSize({ width: 1220, height: 680 });
  await chat.newSession();
  await chat.send('cap the discount at 100%, then push');
  await chat.answered('1 check passed');
  await window.command('Notifications: Clear All Notifications');
  // The kept change's buttons can linger, so wait for those of the added line.
  await page.locator('.codelens-decoration', { hasText: '−0' }).waitFor();
  await shoot('overview');
});
