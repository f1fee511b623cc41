import { shortName, splitName } from "../data/names";

/** The short form of a name. Where even that does not fit, its scope is cut from the left, and its last part stays. */
export function Name({ text, href, title = text }: { text: string; href?: string; title?: string }) {
  const Tag = href ? "a" : "span";
  const [scope, own] = splitName(shortName(text));
  return (
    <Tag class="name" href={href} title={title} tabIndex={href ? -1 : undefined}>
      {scope && (
        <span class="scope">
          <bdi dir="ltr">{scope}</bdi>
        </span>
      )}
      <span class="own">{own}</span>
    </Tag>
  );
}
