"use strict";
const [controls, list, tag, order, words, count] =
  ["controls", "list", "tag", "order", "words", "count"].map((id) => document.getElementById(id));
const rollouts = [...list.children].map((element) => ({
  element,
  tags: JSON.parse(element.dataset.tags),
  reward: parseFloat(element.dataset.reward),
}));

function filter() {
  const wanted = words.value.toLowerCase();
  for (const { element, tags } of rollouts) {
    const tagged = !tag.value || tags.includes(tag.value);
    element.hidden = !(tagged && (!wanted || element.textContent.toLowerCase().includes(wanted)));
  }
  count.value = `${rollouts.filter(({ element }) => !element.hidden).length} shown`;
}

function sort() {
  const sign = Number(order.value);
  const failed = (rollout) => Number.isNaN(rollout.reward);
  const sorted = [...rollouts];
  if (sign) sorted.sort((a, b) => failed(a) - failed(b) || sign * (a.reward - b.reward) || 0);
  for (const { element } of sorted) list.append(element);
}

tag.addEventListener("change", filter);
words.addEventListener("input", filter);
order.addEventListener("change", sort);
for (const link of document.querySelectorAll("[data-pick]")) {
  link.addEventListener("click", () => {
    tag.value = link.dataset.pick;
    words.value = "";
    filter();
  });
}
controls.hidden = false;
filter();
