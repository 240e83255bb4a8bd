/** node:crypto is loaded here and not at start-up, which it would delay. */
export function hashOf(content: Uint8Array | string): string {
  return process.getBuiltinModule('node:crypto').hash('sha256', content, 'hex');
}
