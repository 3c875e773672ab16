const select = (selector, root = document) => [...root.querySelectorAll(selector)];
const getControl = (id) => document.getElementById(id);

function applyFilters() {
  for (const element of select("[data-dataset]")) {
    element.hidden = ["dataset", "run", "task"].some(
      (key) => key in element.dataset && getControl(key).value && getControl(key).value !== element.dataset[key],
    );
  }
  if (getControl("filters")) filterCards();
}

function filterCards() {
  const words = getControl("words").value.toLowerCase().split(/\s+/);
  const onlyRegressions = getControl("regressions")?.checked;
  for (const gallery of select(".gallery")) {
    const cards = select(".card", gallery);
    for (const card of cards) {
      const text = card.textContent.toLowerCase();
      card.hidden =
        gallery.hidden ||
        !words.every((word) => text.includes(word)) ||
        Boolean(onlyRegressions && !("regression" in card.dataset));
    }
    gallery.hidden = cards.every((card) => card.hidden);
  }
  getControl("count").value = `${select(".card:not([hidden])").length} of ${select(".card").length} shown`;
}

function toggleZoom(event) {
  const dialog = getControl("zoom");
  const image = event.target.closest(".zoom")?.querySelector("img");
  if (dialog.open) {
    dialog.close();
  } else if (image) {
    dialog.replaceChildren(image.cloneNode());
    dialog.showModal();
  }
}

for (const image of select("img[data-image]:not([src])")) {
  image.src = document.querySelector(`img[data-image="${image.dataset.image}"][src]`).src;
}
document.addEventListener("input", applyFilters);
document.addEventListener("click", toggleZoom);
document.addEventListener("submit", (event) => event.preventDefault());
applyFilters();
