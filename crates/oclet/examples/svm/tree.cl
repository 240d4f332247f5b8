// `Node` is declared in Rust. Its children are addresses, and 0 is none.
kernel void find(global const Node* root, global const uint* keys, global uint* values, uint n) {
    size_t i = get_global_id(0);
    if (i >= n) return;

    global const Node* node = root;
    while (node && node->key != keys[i])
        node = (global const Node*)(keys[i] < node->key ? node->left : node->right);
    values[i] = node ? node->value : 0;
}
