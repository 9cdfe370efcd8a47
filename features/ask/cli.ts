import type { Citation } from '../../platform/db/notes.ts';
import { asUser, jsonOption, report, say } from '../../platform/system/terminal.ts';
import { citationLine } from '../facts/index.ts';
import type { CliCommand } from '../feature.ts';
import { ask } from './operations.ts';

interface Flags {
  user: string;
  project?: string;
  quotesOnly?: boolean;
  json?: boolean;
}

export const askCommand: CliCommand = (program, withServices) => {
  program
    .command('ask <question...>')
    .description("answer a question from a user's notes, with quotes")
    .requiredOption('--user <id>', 'whose notes', asUser)
    .option('--project <name>', 'only this project, and what belongs to none')
    .option('--quotes-only', 'give the best quotes at once, without the chat model')
    .addOption(jsonOption())
    .action((words: string[], flags: Flags) =>
      withServices(async (services, { lifetime: { signal } }) => {
        const onWriting = (quotes: Citation[]) => {
          if (!flags.json)
            say(['Writing an answer from:', ...quotes.map((quote) => `  ${citationLine(quote)}`), ''].join('\n'));
        };
        const request = { question: words.join(' '), project: flags.project, quotes_only: flags.quotesOnly };
        const result = await ask(services, flags.user, request, { signal, onWriting });
        if (result.notice && !flags.json) say(result.notice);
        report(flags, result, () => [
          ...(result.written_by === 'quotes' ? [] : [result.answer ?? 'The notes do not say.']),
          ...result.citations.map((citation, place) => `[${place + 1}] ${citationLine(citation)}`),
        ]);
      }),
    );
};
