import type { Models } from '../core/models/model';
import { createResolver, type ModelSources } from '../core/models/resolver';
import type { Workspace } from '../core/workspace';
import { openCatalogue } from './catalogue';

export function createModels({
  workspace,
  ...sources
}: { workspace: Pick<Workspace, 'env' | 'store'> } & Omit<ModelSources, 'env' | 'catalogue'>): Models {
  return createResolver({ ...sources, env: workspace.env, catalogue: openCatalogue(workspace, sources.fetch) });
}
