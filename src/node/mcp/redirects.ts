const MOST_REDIRECTS = 5;

/**
 * Follows a 307 or 308 within one origin, as Python servers answer /mcp or /mcp/. Any other redirect would lose the
 * request's body or take its token elsewhere, so it is an error that names the address.
 */
export function followingOwnRedirects(fetch: typeof globalThis.fetch): typeof globalThis.fetch {
  return async (input, init) => {
    if (init?.redirect !== 'error' || input instanceof Request) return fetch(input, init);
    let url = new URL(input);
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await fetch(url.href, { ...init, redirect: 'manual' });
      const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
      if (!location) return response;
      await response.body?.cancel();
      const target = new URL(location, url);
      if (target.origin !== url.origin || ![307, 308].includes(response.status)) {
        const address = target.origin + target.pathname;
        throw new Error(
          `It redirects to ${address} (HTTP ${response.status}). If you trust that address, make it the "url"`,
        );
      }
      url = target;
    }
    throw new Error('It redirects too many times');
  };
}
