// Untried: this has never been run in VS Code.
const { commands, window } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async (context) => {
  const documentSelector = [{ scheme: "file", pattern: "**/{scene.toml,*.glsl,*.comp,*.vert,*.frag,*.wgsl,*.stack}" }];
  client = new LanguageClient("fieldstate", "Fieldstate", { command: "fieldstate", args: ["lsp"] }, { documentSelector });
  // The client registers the server's own commands, but the palette cannot give them a URI.
  for (const command of ["fieldstate.run", "fieldstate.stop"]) {
    const forActiveFile = () => commands.executeCommand(command, window.activeTextEditor?.document.uri.toString());
    context.subscriptions.push(commands.registerCommand(`${command}ActiveFile`, forActiveFile));
  }
  await client.start();
};

exports.deactivate = () => client?.stop();
