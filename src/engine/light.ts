// The helpers that a host shares with the engine. Activation may import them: none loads the rest.

export { codeOf, failureOf, messageOf, ReinsError, ToolError } from '../core/base/errors';
export { newId } from '../core/base/ids';
export { absolutePath, comparablePath, isInside, shownPath } from '../core/base/paths';
export { counted, cutMiddle, headOf, oneLine, tailOf } from '../core/base/strings';
export { timerDelay, within } from '../core/base/time';
export { EDITOR as EDITOR_PROVIDER } from '../core/models/providers/known';
export { plainText } from '../core/text/encoding';
export { withLf } from '../core/text/lines';
export { editsBetween } from '../core/text/narrow';
export { nodeDisk } from '../node/disk';
export { diskFiles } from '../node/disk-files';
export { readPrivateJson, writePrivateJson } from '../node/store/private-file';
export { inRealFolder } from '../node/undo/folders';
export { reportFileOperation, reportSave } from '../node/undo/track/editor-writes';
export { isSameFolder } from '../node/workspace';
export { BUILD_ID } from './build-id';
