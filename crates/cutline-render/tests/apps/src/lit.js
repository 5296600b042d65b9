import { LitElement, html } from "lit";

class Product extends LitElement {
  static shadowRootOptions = { mode: "closed" };

  render() {
    return html`<p><slot name="name"></slot> costs <slot name="price">nothing</slot></p>`;
  }
}

class Shop extends LitElement {
  static properties = { products: { state: true } };

  async firstUpdated() {
    this.products = await (await fetch("/products.json")).json();
  }

  render() {
    if (!this.products) return html`<p>Loading</p>`;
    const product = ({ name, price }) => html`
      <shop-product>
        <span slot="price">${price}</span>
        <a slot="name" href="/products/${name}">${name}</a>
        <i>In no slot</i>
      </shop-product>`;
    return html`
      <h1>${this.products.length} products</h1>
      ${this.products.map(product)}
      <footer>Made with Lit</footer>`;
  }
}

customElements.define("shop-product", Product);
customElements.define("shop-front", Shop);
document.getElementById("app").replaceChildren(new Shop());
