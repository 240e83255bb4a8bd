import axe from 'axe-core';
import type { Workbench } from './editor/workbench';

/** The parts of a window's chat, by the roles and names that a screen reader would give. */
export function chatOf(window: Workbench) {
  const { chat, page } = window;
  const box = chat.getByRole('textbox', { name: 'Message', exact: true });
  return {
    box,
    log: chat.getByRole('log', { name: 'Conversation' }),
    approval: chat.getByRole('region', { name: 'Approval' }),
    question: chat.getByRole('region', { name: 'Question' }),
    chips: chat.getByRole('list', { name: 'Attachments' }),
    button: (name: string | RegExp) => chat.getByRole('button', { name, exact: true }).last(),
    call: (tool: string, status: string) => chat.locator(`[data-tool="${tool}"][data-status="${status}"]`).last(),

    async send(text: string): Promise<void> {
      await box.fill(text);
      await box.press('Enter');
    },

    /** Waits for the turn to end with these words in the transcript. */
    async answered(text: string): Promise<void> {
      await chat.locator('main[data-activity="idle"]').getByRole('log').getByText(text).last().waitFor();
    },

    async newSession(): Promise<void> {
      await page.locator('.part.sidebar').getByRole('button', { name: 'New Session' }).click();
      await chat.getByRole('heading', { level: 1, name: /^What shall we do/ }).waitFor();
    },

    async setWidth(width: number): Promise<void> {
      const bar = await page.locator('.part.sidebar').boundingBox();
      if (!bar) throw new Error('The side bar is closed.');
      await page.mouse.move(bar.x + bar.width, bar.y + 10);
      await page.mouse.down();
      await page.mouse.move(bar.x + width, bar.y + 10, { steps: 3 });
      await page.mouse.up();
    },

    /** What axe-core rates serious or critical, and whatever sticks out at the side. */
    async accessFaults(): Promise<string[]> {
      const frame = await (await chat.locator('main').elementHandle()).ownerFrame();
      await frame?.evaluate(`window.axe ?? (() => { ${axe.source} })(), 0`);
      return chat.locator('main').evaluate(async (main) => {
        const { violations } = await (globalThis as unknown as { axe: typeof axe }).axe.run(document);
        const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
        const tooWide = [...main.querySelectorAll('.rows > *, .dock > *, .request > *, .toolbar > *, .welcome > *')];
        return [
          ...serious.flatMap(({ id, nodes }) =>
            nodes.map(({ html, any }) => `${id}: ${html.slice(0, 120)} ${any[0]?.message ?? ''}`),
          ),
          ...tooWide
            .filter((part) => part.getBoundingClientRect().right > innerWidth)
            .map((part) => `too wide: ${part.className}`),
        ];
      });
    },
  };
}
