"""Real diffusers and transformers classes, with tiny configurations and random weights."""

import diffusers
import transformers
from tokenizers import Tokenizer, models


def _tokenizer():
    words = Tokenizer(models.WordLevel({"?": 0, "<pad>": 1}, unk_token="?"))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words,
        pad_token="<pad>",
        model_max_length=8,
        chat_template="{{ messages[0].content }}",
    )


def _vae(**options):
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
    return diffusers.AutoencoderKL(
        block_out_channels=[4] * 4, norm_num_groups=2, mid_block_add_attention=False, **blocks, **options
    )


def stable_diffusion():
    unet = diffusers.UNet2DConditionModel(
        sample_size=32,
        block_out_channels=(8, 8, 8),
        layers_per_block=1,
        norm_num_groups=2,
        down_block_types=["DownBlock2D"] * 3,
        up_block_types=["UpBlock2D"] * 3,
        cross_attention_dim=8,
        attention_head_dim=1,
    )
    config = transformers.CLIPTextConfig(
        vocab_size=2, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1
    )
    scheduler = diffusers.EulerDiscreteScheduler(timestep_spacing="trailing", steps_offset=1)
    text_encoder = transformers.CLIPTextModel(config)
    return diffusers.StableDiffusionPipeline(
        _vae(), text_encoder, _tokenizer(), unet, scheduler, None, None, requires_safety_checker=False
    )


def z_image():
    transformer = diffusers.ZImageTransformer2DModel(
        in_channels=4,
        dim=16,
        n_layers=1,
        n_refiner_layers=0,
        n_heads=1,
        n_kv_heads=1,
        cap_feat_dim=8,
        axes_dims=[4, 6, 6],
    )
    for token in transformer.x_pad_token, transformer.cap_pad_token:
        token.data.zero_()
    config = transformers.Qwen3Config(
        vocab_size=2,
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=2,
        num_attention_heads=1,
        num_key_value_heads=1,
    )
    scheduler, text_encoder = diffusers.FlowMatchEulerDiscreteScheduler(), transformers.Qwen3Model(config)
    return diffusers.ZImagePipeline(
        scheduler, _vae(shift_factor=0.0), text_encoder, _tokenizer(), transformer
    )


def content_filter(verdict):
    """One that gives every picture the same verdict."""
    labels = {"normal": 0, "nsfw": 1}
    config = transformers.ViTConfig(
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        label2id=labels,
        id2label=dict(enumerate(labels)),
    )
    model = transformers.ViTForImageClassification(config)
    model.classifier.bias.data[labels[verdict]] = 9
    return model
