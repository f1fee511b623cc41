"use strict";
const group = document.getElementById("frames");
const detail = document.getElementById("detail");
const search = document.getElementById("search");
const [full, character, inset] = ["width", "character", "inset"].map((name) => Number(group.dataset[name]));
const frames = Array.from(group.children, (element) => {
  const [title, rect, text] = element.children;
  const [name, about] = title.textContent.split("\n");
  const [x, y, width] = ["x", "y", "width"].map((attribute) => Number(rect.getAttribute(attribute)));
  return { element, rect, text, name, about, x, y, width };
});
const invitation = "Click a frame to zoom, Esc to return · Search (/)";
const slack = 0.001;

function fitted(name, pixels) {
  const room = Math.floor((pixels - 2 * inset) / character);
  const letters = Array.from(name);
  if (letters.length <= room) return name;
  return room < 3 ? "" : letters.slice(0, room - 1).join("") + "…";
}

function holds(outer, inner) {
  return outer.x <= inner.x + slack && inner.x + inner.width <= outer.x + outer.width + slack;
}

function zoom(focus) {
  for (const frame of frames) {
    const isCaller = frame.y > focus.y;
    const isShown = isCaller ? holds(frame, focus) : holds(focus, frame);
    frame.element.classList.toggle("hidden", !isShown);
    frame.element.classList.toggle("caller", isCaller);
    if (!isShown) continue;
    const x = isCaller ? 0 : ((frame.x - focus.x) * full) / focus.width;
    const width = isCaller ? full : (frame.width * full) / focus.width;
    frame.rect.setAttribute("x", x);
    frame.rect.setAttribute("width", width);
    frame.text.setAttribute("x", x + inset);
    frame.text.textContent = fitted(frame.name, width);
  }
}

function find(text) {
  const found = frames.filter((frame) => frame.element.classList.toggle("found", text !== "" && frame.name.includes(text)));
  let covered = 0;
  let end = 0;
  for (const frame of found.sort((a, b) => a.x - b.x)) {
    covered += Math.max(0, frame.x + frame.width - Math.max(end, frame.x));
    end = Math.max(end, frame.x + frame.width);
  }
  search.textContent = text === "" ? invitation : `${text}: ${((100 * covered) / full).toFixed(2)}% · Search (/)`;
}

function ask() {
  find(prompt("Mark the frames whose name contains") ?? "");
}

for (const frame of frames) {
  frame.element.onclick = () => zoom(frame);
  frame.element.onmouseenter = () => (detail.textContent = fitted(`${frame.about} · ${frame.name}`, full));
}
group.onmouseleave = () => (detail.textContent = "");
search.onclick = ask;
search.textContent = invitation;
addEventListener("keydown", (event) => {
  if (event.key === "/") {
    event.preventDefault();
    ask();
  } else if (event.key === "Escape" && frames.length > 0) {
    zoom(frames[0]);
    find("");
  }
});
