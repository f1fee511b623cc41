import type { Ref } from "preact";

const KEYS: [where: string, keys: [string, string][]][] = [
  [
    "Everywhere",
    [
      ["1 … 6", "Go to a section; again, to its next view"],
      ["/", "Search"],
      ["q", "Go back"],
      ["Tab", "Next pane or group; the arrows move within it"],
      ["Esc", "Go back to the pane"],
      ["w", "Show whole names, or short ones"],
      ["t", "Show or hide each thread's track"],
      ["m", "Open the function's menu, with its filters"],
      ["?", "Show these keys"],
    ],
  ],
  [
    "Lists, trees and flame graphs",
    [
      ["↑ ↓ ← →", "Move, collapse and expand"],
      ["Enter", "Open the function; in a flame graph, zoom"],
      ["Esc", "Zoom out"],
      ["a", "Show the function's code"],
      ["e", "Expand the hot path"],
    ],
  ],
  [
    "Code",
    [
      ["Enter →", "Follow a call or a jump; expand an inlined call"],
      ["H", "Go to the hottest instruction, by blamed cost"],
      ["S", "Go to the instruction with the most self cost"],
      ["] [", "Go to the next colder or hotter one"],
      ["n N", "Go to the next match, or the line's next instructions"],
      ["z", "Fold cold code away, or show it"],
      ["T", "Open the type that the instruction touches"],
    ],
  ],
  ["Compare", [["Enter, n N", "Go to the lines; to the next or previous changed one"]]],
  ["Types", [["f", "Show a flame graph of who touches the member"]]],
  [
    "Timeline",
    [
      ["− +", "Shorten or lengthen the range"],
      ["← →", "Move it"],
    ],
  ],
];

export function Help({ dialog }: { dialog: Ref<HTMLDialogElement> }) {
  return (
    <dialog ref={dialog} class="help" aria-label="Keys">
      {KEYS.map(([where, keys]) => (
        <section key={where}>
          <h2>{where}</h2>
          {keys.map(([key, action]) => (
            <p key={key}>
              <kbd>{key}</kbd> {action}
            </p>
          ))}
        </section>
      ))}
      <form method="dialog">
        <button type="submit">Close</button>
      </form>
    </dialog>
  );
}
