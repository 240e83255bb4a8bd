import type { ModelsApi } from '../../engine';
import { askFor, pickFrom } from './picker';
import { chooseModel, type ModelSetUp, withUrl } from './set-up-server';

interface Cloud {
  provider: string;
  label: string;
  detail: string;
  /** What to ask for each option. Absent for a cloud that takes a URL and a key. */
  prompts?: Record<string, string>;
}

const CLOUDS: Cloud[] = [
  {
    provider: 'amazon-bedrock',
    label: 'Amazon Bedrock',
    detail: 'With your AWS login, as from "aws sso login" or "aws configure".',
    prompts: {
      profile: 'The AWS profile. Leave it empty to use the one from your config or AWS_PROFILE, or else the default.',
      region:
        'The region, such as eu-west-1. Leave it empty to use the one from your config, AWS_REGION or the profile.',
    },
  },
  {
    provider: 'google-vertex',
    label: 'Vertex AI',
    detail: 'Gemini and Claude, with the login from "gcloud auth application-default login".',
    prompts: {
      project: 'The id of the project. Leave it empty to use the one from your config or GOOGLE_CLOUD_PROJECT.',
      location:
        'The location. Leave it empty to use the one from your config or GOOGLE_CLOUD_LOCATION, or else global.',
    },
  },
  { provider: 'azure', label: 'Azure OpenAI', detail: "With your resource's URL and API key." },
];

export async function setUpCloud(models: ModelsApi): Promise<ModelSetUp | undefined> {
  const cloud = await pickFrom(CLOUDS, 'Which cloud?');
  if (!cloud) return undefined;
  const { provider, prompts } = cloud;
  if (!prompts) {
    const server = await withUrl(provider, models);
    return server && chooseModel(server, models);
  }
  const options: Record<string, string> = {};
  for (const [name, prompt] of Object.entries(prompts)) {
    const typed = await askFor({ prompt });
    if (typed === undefined) return undefined;
    if (typed) options[name] = typed;
  }
  await models.validate({ provider, options });
  return chooseModel({ provider, options }, models);
}
