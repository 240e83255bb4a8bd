import type * as vscode from 'vscode';

/** Keybindings, menus and other extensions can pass anything, so a handler checks its arguments. */
export type CommandHandler = (...args: unknown[]) => unknown;

/** One part of the extension. `app.ts` makes it on first use and routes its commands to it. */
export interface Feature {
  commands?: Record<string, CommandHandler>;
  subscriptions?: vscode.Disposable[];
}
