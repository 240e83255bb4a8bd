import type { FrameLocator, Locator, Page } from 'playwright-core';

const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  'high-contrast': { name: 'Dark High Contrast', className: 'hc-black' },
};

/** Playwright's `fill` types into whatever has the focus by then, which can be a file that has just opened. */
function setValue(input: HTMLInputElement, value: string): void {
  input.value = value;
  input.dispatchEvent(new Event('input', { bubbles: true }));
}

/** A VS Code window, driven as a person drives it. */
export class Workbench {
  constructor(readonly page: Page) {}

  /** The only visible webview, or the first. */
  get chat(): FrameLocator {
    return this.webview(0);
  }

  get quickInput(): Locator {
    return this.page.locator('.quick-input-widget');
  }

  get dialog(): Locator {
    return this.page.locator('.monaco-dialog-box');
  }

  get terminal(): Locator {
    return this.page.locator('.terminal-wrapper.active .xterm-rows');
  }

  webview(index: number): FrameLocator {
    return this.page.locator('iframe.webview:visible').nth(index).contentFrame().frameLocator('#active-frame');
  }

  /** By the end of its id, such as "reins.agent". */
  statusItem(id: string): Locator {
    return this.page.locator(`.statusbar-item[id^="reins.reins."][id$=".${id}"]`);
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-list-item', { hasText: text });
  }

  quickPickRow(text: string | RegExp): Locator {
    return this.quickInput.locator('.monaco-list-row', { hasText: text }).first();
  }

  /** Resolves once Reins has been activated. */
  async ready(): Promise<void> {
    await this.statusItem('reins.agent').waitFor({ timeout: 180_000 });
  }

  /** Opens a .code-workspace file. VS Code now and then shows one with no folders, which loading it again cures. */
  async openWorkspace(url: string): Promise<void> {
    const folders = this.page.locator('.explorer-folders-view .monaco-list-row').first();
    for (let attemptsLeft = 3; ; attemptsLeft--) {
      await this.page.goto(url);
      await this.ready();
      try {
        return await folders.waitFor({ timeout: 15_000 });
      } catch (error) {
        if (attemptsLeft === 1) throw error;
      }
    }
  }

  /** Runs a command by its title in the palette, such as "Reins: Open Chat". */
  async command(title: string): Promise<void> {
    await this.search(`>${title}`, title);
  }

  async openFile(name: string): Promise<void> {
    const label = name.slice(name.lastIndexOf('/') + 1);
    await this.search(name, label);
    await this.page.locator('.tab.active', { hasText: label }).first().waitFor();
  }

  async selectLines(file: string, from: number, count: number): Promise<void> {
    const { keyboard } = this.page;
    await this.openFile(file);
    await this.page.locator(`.monaco-editor.focused[data-uri$="/${file}"]`).waitFor();
    await keyboard.press('Control+Home');
    for (let line = 1; line < from; line++) await keyboard.press('ArrowDown');
    for (let line = 0; line < count; line++) await keyboard.press('Shift+ArrowDown');
  }

  async pick(text: string | RegExp): Promise<void> {
    await this.quickPickRow(text).waitFor();
    // A list that is still being filled moves its rows under the pointer.
    await this.quickInput.locator('.quick-input-progress.active').waitFor({ state: 'detached' });
    await this.quickPickRow(text).click();
  }

  /** Answers an input box. */
  async enter(text: string): Promise<void> {
    const input = this.quickInput.locator('.quick-input-box input');
    await input.fill(text);
    await input.press('Enter');
  }

  /** Opens the chat and sends a message. */
  async ask(text: string): Promise<void> {
    await this.command('Reins: Open Chat');
    const box = this.chat.locator('textarea').last();
    await box.fill(text);
    await box.press('Enter');
  }

  async setTheme(kind: keyof typeof THEMES): Promise<void> {
    const { name, className } = THEMES[kind];
    await this.command('Preferences: Color Theme');
    const input = this.quickInput.getByPlaceholder(/Color Theme/);
    await input.fill(name);
    await this.pick(name);
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent('load', { timeout: 180_000 }), this.command('Developer: Reload Window')]);
    await this.ready();
  }

  /** The palette closes when something takes the focus, as a webview does when it has loaded, so this tries again. */
  private async search(query: string, label: string): Promise<void> {
    const input = this.quickInput.getByPlaceholder('Type the name of a command');
    const row = this.quickInput.locator('.monaco-list-row .label-name').getByText(label, { exact: true }).first();
    for (let attempt = 1; ; attempt++) {
      const timeout = attempt * 1500;
      try {
        await this.page.keyboard.press('F1');
        await input.waitFor({ timeout });
        await input.evaluate(setValue, query, { timeout });
        await row.waitFor({ timeout });
        // A click that timed out may have landed, and would run the command twice.
        await row.click({ timeout: 8000 });
        // A pointer that rests on the next quick pick brings up a tooltip, which covers its rows.
        await this.page.mouse.move(600, 600);
        return;
      } catch (error) {
        if (attempt === 8) throw new Error(`The palette did not offer "${label}".`, { cause: error });
        await this.page.keyboard.press('Escape');
      }
    }
  }
}
