// Filters the findings and colours the source. It reads and writes text nodes only, never markup.
"use strict";

const KEYWORDS = new Set(
  ("alignas asm auto break case class const constexpr continue default do else enum extern false for goto if " +
   "inline namespace new noexcept nullptr operator private public reinterpret_cast return sizeof static " +
   "static_assert static_cast struct switch template this true typedef typename union using volatile while " +
   "bool char double float int long short signed unsigned void").split(" "));
const CUDA_NAME = /^(__\w+|(thread|block)Idx|(block|grid)Dim|warpSize|atomic[A-Z]\w*)$/;
const TOKEN = /\/\/.*|\/\*.*?(?:\*\/|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|^\s*#\s*\w+|\b\d[\w.']*|[A-Za-z_]\w*/g;

function classOf(token) {
  if (token.startsWith("/")) return "comment";
  if (/^["']/.test(token)) return "string";
  if (/^\d/.test(token)) return "number";
  if (KEYWORDS.has(token) || token.includes("#")) return "keyword";
  return CUDA_NAME.test(token) ? "cuda" : "";
}

function painted(text, name) {
  const span = document.createElement("span");
  span.className = `token-${name}`;
  span.textContent = text;
  return span;
}

// Returns whether a block comment is still open at the end of the line.
function colourLine(line, inComment) {
  let text = line.textContent;
  const parts = [];
  if (inComment) {
    const end = text.includes("*/") ? text.indexOf("*/") + 2 : text.length;
    inComment = !text.includes("*/");
    parts.push(painted(text.slice(0, end), "comment"));
    text = text.slice(end);
  }
  let done = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (!classOf(token)) continue;
    parts.push(text.slice(done, index), painted(token, classOf(token)));
    done = index + token.length;
    inComment = token.startsWith("/*") && !token.endsWith("*/");
  }
  line.replaceChildren(...parts, text.slice(done));
  return inComment;
}

function colourListings(details) {
  if (!details.open || details.dataset.coloured) return;
  details.dataset.coloured = "yes";
  for (const listing of details.querySelectorAll(".listing > div")) {
    let inComment = false;
    for (const line of listing.children) inComment = line.matches(".line") && colourLine(line, inComment);
  }
}

function setUpFilter(form, findings) {
  const { words, unfold, shown } = form.elements;
  const lists = [...form.querySelectorAll("select")];
  for (const list of lists) {
    const values = [...new Set(findings.map((finding) => finding.dataset[list.name]))].sort();
    list.append(...values.map((value) => new Option(value, value)));
    list.hidden = values.length < 2;
  }
  const texts = findings.map((finding) => finding.textContent.toLowerCase());
  const apply = () => {
    const wanted = words.value.toLowerCase().split(/\s+/);
    findings.forEach((finding, i) => {
      finding.hidden = !wanted.every((word) => texts[i].includes(word)) ||
                       lists.some((list) => list.value && list.value !== finding.dataset[list.name]);
    });
    shown.value = `${findings.filter((finding) => !finding.hidden).length} of ${findings.length}`;
  };
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  unfold.addEventListener("click", () => {
    const open = unfold.textContent.startsWith("Unfold");
    for (const finding of findings) finding.open = open;
    unfold.textContent = open ? "Fold all" : "Unfold all";
  });
  form.hidden = false;
  apply();
}

function addCopyButton(command) {
  const text = command.textContent;
  const button = document.createElement("button");
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  });
  command.previousElementSibling.append(button);
}

function openLinkedFinding() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked?.matches(".finding")) linked.open = true;
}

const filter = document.getElementById("filter");
if (filter) setUpFilter(filter, [...document.querySelectorAll(".finding")]);
if (navigator.clipboard) document.querySelectorAll(".command").forEach(addCopyButton);
openLinkedFinding();
addEventListener("hashchange", openLinkedFinding);
for (const details of document.querySelectorAll(".finding, .source")) {
  colourListings(details);
  details.addEventListener("toggle", () => colourListings(details));
}
