import type { Answers, Functions, Tree } from "./answers";
import { type DataSource, keyOf, type Params } from "./source";
import { follow } from "./tree";

/** How much of a function's callers and callees an exported page holds: `tableNodes` in offline.go. */
export const TABLE_NODES = "600";

export class NotIncluded extends Error {}

const carriedText = document.getElementById("answers")?.textContent;
/** The packed answers of an exported page. */
export const carried: Record<string, string> | undefined = carriedText ? JSON.parse(carriedText) : undefined;

/** Whether the page can answer a question. One that has a server can answer any. */
export function canAnswer(question: keyof Answers, params: Params): boolean {
  if (!carried || keyOf(question, params) in carried) return true;
  return question === "tree" && keyOf(question, { ...params, nodes: TABLE_NODES }) in carried;
}

async function unpack(base64: string): Promise<unknown> {
  const packed = Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(packed);
      controller.close();
    },
  });
  const reader = stream.pipeThrough(new DecompressionStream("gzip")).pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) text += piece.value;
  const answer = JSON.parse(text);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

function search(functions: Functions, text: string): Functions {
  const rows = functions.rows.filter((row) => row.name.toLowerCase().includes(text.toLowerCase()));
  return { ...functions, rows, count: rows.length };
}

/** The source of an exported page. */
export function embedded(answers: Record<string, string>): DataSource {
  async function find(question: keyof Answers, params: Params): Promise<unknown> {
    const packed = answers[keyOf(question, params)];
    if (packed) return unpack(packed);
    if (question === "tree" && params.path)
      return follow((await find(question, { ...params, path: undefined })) as Tree, params.path);
    if (question === "tree" && params.fn && !params.nodes) return find(question, { ...params, nodes: TABLE_NODES });
    if (question === "functions" && params.search) {
      return search((await find(question, { ...params, search: undefined })) as Functions, params.search);
    }
    throw new NotIncluded();
  }
  return {
    live: false,
    ask: <Q extends keyof Answers>(question: Q, params: Params) => find(question, params) as Promise<Answers[Q]>,
  };
}
