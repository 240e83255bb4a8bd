import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import type { LanguageModelV4 } from '@ai-sdk/provider';
import { ReinsError } from '../../base/errors';
import type { Endpoint } from './endpoint';

const BAD_LOGIN = /^(ExpiredToken|UnrecognizedClient|InvalidSignature|InvalidClientTokenId)\w*/;
/** These models answer only through an inference profile, whose id is the model's with the region's area before it. */
const NEEDS_PROFILE = /^(anthropic\.claude-(3-7|[a-z]+-[4-9])|amazon\.nova-|deepseek\.r1)/;

export function bedrockModel(endpoint: Endpoint, model: string, fetch: typeof globalThis.fetch): LanguageModelV4 {
  const { account, baseURL, headers, key } = endpoint;
  if (account?.cloud !== 'aws') throw new ReinsError('bug', 'Bedrock was reached without an account.');
  const { region, login } = account;
  const area = NEEDS_PROFILE.test(model) ? /^(us-gov|us|eu)-/.exec(region)?.[1] : undefined;
  const id = area ? `${area}.${model}` : model;
  if (key) return createAmazonBedrock({ baseURL, headers, region, apiKey: key.value, fetch })(id);

  const language = createAmazonBedrock({
    baseURL,
    headers,
    region,
    apiKey: '',
    credentialProvider: login.current,
    async fetch(input, init) {
      const response = await fetch(input, init);
      const [refusal] = BAD_LOGIN.exec(response.headers.get('x-amzn-errortype') ?? '') ?? [];
      if (!refusal) return response;
      await response.body?.cancel();
      throw login.refused(refusal);
    },
  })(id);
  const doStream = language.doStream.bind(language);
  // The package would reword a failed look-up, and drop the advice.
  language.doStream = (options) => login.current().then(() => doStream(options));
  return language;
}
