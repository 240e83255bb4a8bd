import { expect, test } from 'vitest';
import { chatOf } from '../support/chat';
import { openWindow } from '../support/editor/window';

const window = await openWindow({ folders: [] });
const chat = chatOf(window);

test('with no folder', async () => {
  await window.command('Reins: Open Chat');
  await chat.button('Open Folder').waitFor();
  expect(await chat.accessFaults()).toEqual([]);
  await window.page.screenshot({ path: 'test-results/states/no-folder.png' });
  await chat.button('Open Folder').click();
  await window.quickInput.getByText('Open Folder').waitFor();
});
