import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCmdlet } from '../../../../src/core/permissions/powershell/cmdlets';
import { parsePowerShell } from '../../../../src/core/permissions/powershell/parse';

function askPowerShell(script, input) {
  const prelude = '[Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)';
  const all = `${prelude}; ConvertTo-Json -Depth 6 @([Console]::In.ReadToEnd() | ConvertFrom-Json | % { ${script} })`;
  const options = { input: JSON.stringify(input), encoding: 'utf8', maxBuffer: 2 ** 26 };
  return JSON.parse(execFileSync('pwsh', ['-NoProfile', '-NonInteractive', '-Command', all], options));
}

/** For each line: its commands, with their words and redirects, and any syntax that could run something else. */
const PARSE = `
  $errors = $null
  $tree = [Management.Automation.Language.Parser]::ParseInput($_, [ref]$null, [ref]$errors)
  $nodes = $tree.FindAll({ $true }, $true)
  @{
    fails = $errors.Count -gt 0
    active = @($nodes | % { $_.GetType().Name }) -match 'Invoke|Assign|SubExpr|Expandable|Paren|Function|StatementAst'
    commands = @($nodes | ? { $_.GetType().Name -eq 'CommandAst' } | % { @{
      words = @($_.CommandElements | % { if ($_.Elements) { $_.Elements } else { $_ } } |
        % { if ($_.GetType().Name -eq 'StringConstantExpressionAst') { $_.Value } else { $_.Extent.Text } })
      targets = @($_.Redirections | Sort-Object { $_.Extent.StartOffset } | % { $_.Location } | ? { $_ -and $_.Extent.Text -ne '$null' } |
        % { if ($_.Value -is [string]) { $_.Value } else { $_.Extent.Text } })
      isPiped = $_.Parent.PipelineElements[0] -ne $_
    } })
  }`;

const PROGRAMS = [
  'git',
  'Get-ChildItem',
  './a.ps1',
  '.\\b.exe',
  'C:\\x\\y',
  'foreach',
  '%',
  '?',
  'if',
  'exit',
  '7z',
  '.',
  "'a'",
];
const PLAIN =
  `a b.txt -First -Path:x --force=1 -- - 3 1kb ..\\é *.ts % 'x;y' 'it''s' "a|b" '' a,b 2>&1 >out 2>$null *>>log`.split(
    ' ',
  );
const ODD =
  `$x "$x" (a) $(a) @a a#b #c --% & \` ' " “a;b” ‘a’ –x a>b 'a'b a'b' , <a {a} {$_.A} [a] -a,b -a.b --a.b -1.b -_.b -a: -a:1 -a:b:c -a=b -a/b \u00a0 a&&b`.split(
    ' ',
  );
const word = fc.oneof(
  { arbitrary: fc.constantFrom(...PLAIN, '> "a b"', "{ $_.Name -like 'a*' -and $_.Length -gt 1kb }"), weight: 8 },
  fc.constantFrom(...ODD, '{ $_.Delete() }', '{ $_ = 1 }', '{ $_ -eq "’;a;‘" }'),
);
const command = fc.tuple(
  fc.oneof({ arbitrary: fc.constantFrom(...PROGRAMS.slice(0, 5)), weight: 4 }, fc.constantFrom(...PROGRAMS)),
  fc.array(word, { maxLength: 3 }).map((words) => words.map((one) => ` ${one}`).join('')),
  fc.constantFrom(' | ', '|', '; ', ';', '\n', '\r\n', ' && ', ' || ', ' |\n', '\n| '),
);
const line = fc.array(command, { minLength: 1, maxLength: 3 }).map((parts) => parts.flat().slice(0, -1).join(''));

test("a line that is taken as plain has the same commands for PowerShell's own parser", {
  tags: ['powershell'],
}, async () => {
  const lines = (await fc.sample(line, { seed: 1, numRuns: Number(process.env.REINS_RUNS ?? 1500) })).filter(
    parsePowerShell,
  );
  const answers = askPowerShell(PARSE, lines).map((answer, at) => ({ ...answer, line: lines[at] }));
  // PowerShell runs nothing of a line that has a syntax error.
  const valid = answers.filter(({ fails }) => !fails);
  expect(valid.length).toBeGreaterThan(400);
  for (const { line, active, commands } of valid) {
    const ours = parsePowerShell(line).map(({ words, ...rest }) => ({
      ...rest,
      words: words.map(({ value, text }) => value ?? text),
    }));
    expect({ line, commands: ours, active: [] }).toEqual({ line, commands, active });
  }
});

test('an alias stands for the cmdlet that PowerShell says', { tags: ['powershell'] }, () => {
  const aliases = askPowerShell('Get-Alias | % { @{ name = $_.Name; cmdlet = $_.Definition } }', ['once']);
  const known = aliases.filter(({ cmdlet }) => findCmdlet(cmdlet, process.platform));
  expect(known.length).toBeGreaterThan(25);
  expect(known.map(({ name }) => ({ name, cmdlet: findCmdlet(name, process.platform)?.name }))).toEqual(known);
});
