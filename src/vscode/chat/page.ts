import * as vscode from 'vscode';

/** The page runs only the extension's own scripts, and can fetch nothing: its images are data. */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri, place: 'view' | 'tab'): void {
  const folder = vscode.Uri.joinPath(extension, 'dist', 'webview');
  const url = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name));
  const own = webview.cspSource;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; script-src ${own}; style-src ${own}; font-src ${own}; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reins</title>
<link rel="stylesheet" href="${url('main.css')}">
<script type="module" src="${url('main.js')}"></script>
</head>
<body class="${place}"></body>
</html>`;
}
