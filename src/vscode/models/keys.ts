import type * as vscode from 'vscode';

const nameFor = (provider: string) => `apiKey.${provider}`;

/** The providers' keys in the editor's secret storage. Each is read once until it changes, since every step asks. */
export class Keys {
  private readonly read = new Map<string, Promise<string | undefined>>();
  private readonly secrets: vscode.SecretStorage;

  constructor({ secrets, subscriptions }: vscode.ExtensionContext) {
    this.secrets = secrets;
    subscriptions.push(secrets.onDidChange(({ key }) => this.read.delete(key)));
  }

  readonly get = (provider: string): Promise<string | undefined> => {
    const name = nameFor(provider);
    // A locked keyring must not stop a provider whose key comes from elsewhere.
    const key = this.read.get(name) ?? Promise.resolve(this.secrets.get(name)).catch(() => undefined);
    this.read.set(name, key);
    return key;
  };

  async set(provider: string, key?: string): Promise<void> {
    const name = nameFor(provider);
    await (key ? this.secrets.store(name, key) : this.secrets.delete(name));
    this.read.delete(name);
  }
}
